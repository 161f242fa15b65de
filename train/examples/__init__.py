"""Short programs that use only the public interface. docs/your-own-network.md has their results."""
