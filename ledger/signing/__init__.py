"""Keys and signatures: Ed25519 keys, their files, DSSE envelopes, signed notes and sshsig."""
