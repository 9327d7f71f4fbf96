# Adds Perfolio's calls to the sources of Lua 5.4. `i` puts a line before the match, and `a` after it.

# A handle in each function, and a guest stack in each coroutine.
/^#define lstate_h/ a #include <perfolio.h>
/^#include "ltable\.h"/ a #include "perfolio_lua.h"
/^} Proto;/ i uint64_t profile_handle;
/Proto \*f = gco2p(o);/ a f->profile_handle = 0;
/l_signalT hookmask;/ a perfolio_guest_stack *profile_stack;
/^  L->nci = 0;/ a L->profile_stack = NULL;

# The dispatch function: its scope, and a count before the work of each instruction.
/^void luaV_execute (.*{$/ a PERFOLIO_GUEST_SCOPE;
s/^ *vmcase(\(OP_[A-Z0-9]*\)) {/& profile_op(\1);/

# Calls, tail calls and returns.
/prepCallInfo(L, func, nresults, 0,/ a perfolio_guest_enter(profile_function(L, p));
/ci->callstatus |= CIST_TAIL;/ a perfolio_guest_tail_call(profile_function(L, p));
/n = (\*f)(L);/ i perfolio_guest_enter(profile_builtin(L, f));
/L->ci = ci->previous;/ a perfolio_guest_pop();

# Errors, which leave many calls at once by longjmp.
/CallInfo \*old_ci = L->ci;/ a size_t old_depth = perfolio_guest_depth();
/L->ci = old_ci;/ a perfolio_guest_unwind_to(old_depth);
/^    L->ci = ci; / a perfolio_guest_unwind_to(profile_depth(L));

# Coroutines: one swap as `lua_resume` begins, and one as it ends.
/^  luai_userstateresume(L/ a profile_swap(L);
/\*nresults = (status == LUA_YIELD)/ i profile_swap(L);
/^  luai_userstatefree(L, L1);/ a profile_forget(L1);
/CallInfo \*ci = L->ci = &L->base_ci;/ a profile_forget(L);
