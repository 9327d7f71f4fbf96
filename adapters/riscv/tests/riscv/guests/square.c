// In a file of its own, so that only LTO can inline it.
unsigned square(unsigned number) {
    return number * number;
}
