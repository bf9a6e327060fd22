"""Loaded by schemathesis, which otherwise would not know that these types are plain bytes."""

import schemathesis

schemathesis.serializer.alias(
    ["message/rfc822", "application/x-protobuf"], "application/octet-stream"
)
