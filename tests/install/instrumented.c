/* Three passes and thirty ops, as in instrumented.rs. */
#include <perfolio.h>

int main(void) {
  const perfolio_op *add = perfolio_op_new("add");
  for (int unit = 0; unit < 3; unit++) {
    perfolio_pass pass = perfolio_pass_begin("compile", NULL);
    perfolio_op_add(add, 10);
    perfolio_pass_end(pass);
  }
  return 0;
}
