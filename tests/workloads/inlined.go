// Spends its time in one inlined function, under a caller whose name looks like a compiler's suffix.
package main

var state uint64

func stir(turns int) {
	for turn := 0; turn < turns; turn++ {
		state = state*6364136223846793005 + 1
	}
}

//go:noinline
func cold() {
	stir(150_000_000)
}

func main() {
	cold()
}
