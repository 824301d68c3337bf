"""What every search shares: the incumbent, the workers' interface and their scheduler."""
