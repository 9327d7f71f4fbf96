#![no_main]

libfuzzer_sys::fuzz_target!(|seed: &[u8]| -> libfuzzer_sys::Corpus {
    perfolio_fuzz::run("gecko", seed)
});
