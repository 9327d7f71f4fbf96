/* Runs a script with its arguments. The package that the sources come from has only Lua's library. */
#include <stdio.h>

#include "lauxlib.h"
#include "lualib.h"

/* The build without hooks has no such function. */
void profile_start(void) __attribute__((weak));

int main(int argc, char **argv) {
  if (argc < 2) {
    fprintf(stderr, "usage: %s SCRIPT [ARGUMENT...]\n", argv[0]);
    return 2;
  }
  if (profile_start) profile_start();
  lua_State *L = luaL_newstate();
  luaL_openlibs(L);
  lua_newtable(L);
  for (int at = 0; at < argc; at++) {
    lua_pushstring(L, argv[at]);
    lua_rawseti(L, -2, at - 1);
  }
  lua_setglobal(L, "arg");
  int failed = luaL_dofile(L, argv[1]);
  if (failed) fprintf(stderr, "%s\n", luaL_tolstring(L, -1, NULL));
  lua_close(L);
  return failed;
}
