"""What is particular to each command."""
