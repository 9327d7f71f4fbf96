/* What Lua 5.4 needs to report its ops and calls to Perfolio. `hooks.sed` says where each is used. */
#ifndef PERFOLIO_LUA_H
#define PERFOLIO_LUA_H

#include <perfolio.h>

#include "lopcodes.h"
#include "lstate.h"

/* By opcode. `profile_start` fills it in, before any Lua code runs. */
extern const perfolio_op *profile_ops[NUM_OPCODES];
void profile_start(void);

/* Gives a Lua function its handle, on its first call. */
perfolio_procedure profile_name_function(lua_State *L, Proto *function);

/* The handle of a function that is written in C. */
perfolio_procedure profile_builtin(lua_State *L, lua_CFunction function);

static inline perfolio_procedure profile_function(lua_State *L, Proto *function) {
  return function->profile_handle ? function->profile_handle : profile_name_function(L, function);
}

/* Exchanges the guest stack of a coroutine with that of its resumer. */
static inline void profile_swap(lua_State *L) {
  if (!L->profile_stack) L->profile_stack = perfolio_guest_stack_new();
  perfolio_guest_stack_swap(L->profile_stack);
}

static inline void profile_forget(lua_State *L) {
  perfolio_guest_stack_free(L->profile_stack);
  L->profile_stack = NULL;
}

/* How many calls are open in a coroutine. */
static inline size_t profile_depth(lua_State *L) {
  size_t depth = 0;
  for (CallInfo *call = L->ci; call != &L->base_ci; call = call->previous) depth++;
  return depth;
}

/* Comes before the work of each instruction, in `luaV_execute`. */
#ifdef PROFILE_LINES
#define profile_op(opcode) \
  (perfolio_guest_set_line(luaG_getfuncline(cl->p, pcRel(pc, cl->p))), perfolio_op_add(profile_ops[opcode], 1))
#else
#define profile_op(opcode) perfolio_op_add(profile_ops[opcode], 1)
#endif

#endif
