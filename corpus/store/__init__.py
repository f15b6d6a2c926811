"""The database: schema, connections, bulk writes and song filters."""
