"""Reading and writing files safely: durable writes, portable names, strict JSON and schemas."""
