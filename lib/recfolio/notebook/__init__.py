"""What a notebook uses inside its kernel: the page, its parameters, exercises and the course."""
