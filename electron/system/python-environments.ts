/** The folders in which a project usually keeps its Python environment, the likeliest first. */
export const pythonEnvironments = ['.venv', 'venv', 'env']
