"""Facts about a file format that its reader and its printer both need."""
