"""The rules of integrity and trust. They know no science, and report every fault, not the first."""
