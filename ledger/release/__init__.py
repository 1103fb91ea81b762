"""What is published: manifests, snapshots, frozen numbers, proofs and archives."""
