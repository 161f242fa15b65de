"""What every other folder leans on: errors, read-only attributes, stored state and safe files."""
