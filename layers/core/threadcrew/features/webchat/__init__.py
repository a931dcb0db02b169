"""What people do in the web chat's rooms. Each function checks its caller's membership where it reads the room."""
