"""The tags, sizes and types of symbols, and the door and window schedules that a sheet prints."""
