// Linked into static programs alone. They must load none of the host's modules
// for name lookup, which are built for the host's own C library.

#include <nss.h>

// It runs before any library's initializer, since glog's looks up the user.
__attribute__((constructor(101))) static void UseBuiltInLookups(void) {
  __nss_configure_lookup("hosts", "files dns");
  __nss_configure_lookup("passwd", "files");
  __nss_configure_lookup("services", "files");
}
