"""What a user can ask for, checked once, whether it came as options, keywords or a config file."""
