/* The names of Lua's ops and functions. Each is looked up once. */
#include "perfolio_lua.h"

#include <stdio.h>
#include <stdlib.h>

#include "lauxlib.h"
#include "ldebug.h"
#include "lopnames.h"

enum { NAME_BYTES = 256, BUILTIN_PLACES = 1024, SOURCE_BYTES = 1 << 20 };

const perfolio_op *profile_ops[NUM_OPCODES];

void profile_start(void) {
  for (int opcode = 0; opcode < NUM_OPCODES; opcode++) profile_ops[opcode] = perfolio_op_new(opnames[opcode]);
}

/* Lua's functions have no names of their own. This is the one that the running call used, if any. */
static const char *called_as(lua_State *L, const char *otherwise) {
  lua_Debug call;
  return lua_getstack(L, 0, &call) && lua_getinfo(L, "n", &call) && call.name ? call.name : otherwise;
}

static void add_source(const char *path) {
  FILE *file = perfolio_is_enabled() ? fopen(path, "r") : NULL;
  if (!file) return;
  char *text = calloc(SOURCE_BYTES + 1, 1);
  if (text && fread(text, 1, SOURCE_BYTES, file) < SOURCE_BYTES) perfolio_guest_add_source(path, text);
  free(text);
  fclose(file);
}

perfolio_procedure profile_name_function(lua_State *L, Proto *function) {
  /* The source of a chunk that came from a file is "@" and its path. */
  const char *source = function->source ? getstr(function->source) : "";
  const char *path = source[0] == '@' ? source + 1 : NULL;
  char place[LUA_IDSIZE], name[NAME_BYTES];
  luaO_chunkid(place, source, function->source ? tsslen(function->source) : 1);
  if (function->linedefined == 0) {
    snprintf(name, sizeof name, "%s", place);
    if (path) add_source(path);
  } else {
    snprintf(name, sizeof name, "%s %s:%d", called_as(L, "function"), place, function->linedefined);
  }
  return function->profile_handle = perfolio_procedure_new(name, path, (uint32_t)function->linedefined);
}

perfolio_procedure profile_builtin(lua_State *L, lua_CFunction function) {
  static _Thread_local struct {
    lua_CFunction function;
    perfolio_procedure handle;
  } known[BUILTIN_PLACES];
  /* When the places that it may take are all taken, a function is named again at each call. */
  size_t place = (uintptr_t)function / 16 % (BUILTIN_PLACES - 8);
  for (int tries = 1; tries < 8 && known[place].function && known[place].function != function; tries++) place++;
  if (known[place].function != function) {
    char name[NAME_BYTES];
    snprintf(name, sizeof name, "%s [C]", called_as(L, "function"));
    known[place].function = function;
    known[place].handle = perfolio_procedure_new(name, NULL, 0);
  }
  return known[place].handle;
}
