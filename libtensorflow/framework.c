// Programs are often linked with libtensorflow_framework too, although they call nothing in it.
// This is all of that library.

typedef int nothing;
