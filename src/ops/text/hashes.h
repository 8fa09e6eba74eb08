// The hash functions whose values TensorFlow's models depend on.

#pragma once

#include "base/bytes.h"

// FarmHash's Fingerprint64.
uint64_t floe_fingerprint(floe_bytes text);

// TensorFlow's FingerprintCat64.
uint64_t floe_fingerprint_join(uint64_t first, uint64_t second);

// MurmurHash64A with TensorFlow's seed: its Hash64.
uint64_t floe_murmur_hash(floe_bytes text);

// SipHash-2-4.
uint64_t floe_sip_hash(const int64_t key[2], floe_bytes text);
