"""The public interface: one typed function under each command."""
