schemaVersion: "2"
kind: sandbox
name: hello
version: "1.0.0"
displayName: Hello
description: The smallest whole kit. Its agent prints a greeting and exits.

sandbox:
  # Publishing to a registry replaces this, in the published copy, with the image it pushed.
  image: localhost:5000/examples/hello-image:latest
  entrypoint: [/usr/local/bin/hello]
