# A Pleach host with no window. UNTRIED: this image has never been built or run.
#
#   docker build -f build/host/Dockerfile -t pleach-host .
#   docker run -d --name box -v box-home:/home/node pleach-host
#   pleach --via "docker exec -i box"

FROM node:24-bookworm AS build
WORKDIR /pleach
COPY . .
RUN npm ci && npm pack

FROM node:24-bookworm-slim
# Add the tools that your projects build with.
RUN apt-get update \
  && apt-get install -y --no-install-recommends bubblewrap ca-certificates git openssh-client procps tini \
  && rm -rf /var/lib/apt/lists/*
COPY --from=build /pleach/pleach-*.tgz /tmp/
RUN npm install --global --legacy-peer-deps /tmp/pleach-*.tgz && rm /tmp/pleach-*.tgz

USER node
WORKDIR /home/node
ENV SHELL=/bin/bash
# Projects, sessions, backups and worktrees. Without a volume here they end with the container.
VOLUME /home/node
# tini collects the processes that agents' commands leave behind.
ENTRYPOINT ["tini", "--"]
# It prints its token, which does not belong in a container's log.
CMD ["sh", "-c", "exec pleach serve >/dev/null"]
