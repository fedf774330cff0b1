"""Django looks here (FORMAT_MODULE_PATH) for how its own pages write dates."""
