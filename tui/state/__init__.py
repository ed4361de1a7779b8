"""What the screens remember, and the rules for changing it. Nothing here draws."""
