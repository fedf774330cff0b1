"""Running a workspace: serving, backups and health."""
