"""The admin's pages about the workspace itself. Importing a module registers its pages."""

from config.admin import audit_log, jobs, tasks, users
from config.api import admin as api_keys

__all__ = ["api_keys", "audit_log", "jobs", "tasks", "users"]
