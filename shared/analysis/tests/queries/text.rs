//! Numbers and names as people read them.

use perfolio_analysis::units::*;
use perfolio_analysis::view::short_name;
use perfolio_bundle::Unit;

use crate::model::seeded;

#[test]
fn counts_are_exact_and_grouped() {
    let texts = ["0", "999", "1,000", "18,446,744,073,709,551,615"];
    assert_eq!([0, 999, 1000, u64::MAX].map(count), texts);
    assert_eq!(
        [counted(1, "pass"), counted(2, "pass"), counted(0, "op")],
        ["1 pass", "2 passes", "0 ops"]
    );
}

#[test]
fn times_and_sizes_have_three_digits_also_where_they_round_up() {
    assert_eq!(
        [0, 999, 1000, 9994, 9996].map(duration),
        ["0 ns", "999 ns", "1.00 µs", "9.99 µs", "10.0 µs"]
    );
    assert_eq!([99_960, 999_499, 999_500].map(duration), ["100 µs", "999 µs", "1.00 ms"]);
    assert_eq!(duration(7_200_000_000_000), "7200 s");
    assert_eq!([512, 1_200_000].map(bytes), ["512 B", "1.20 MB"]);
    assert_eq!(amount(2_500_000, &Unit::new("microjoules")), "2.50 J");
    assert_eq!(measure(-1500.0, &Unit::nanoseconds()), "-1.50 µs");
}

#[test]
fn other_units_keep_every_digit() {
    let gas = Unit { name: "gas".into(), decimals: 3 };
    assert_eq!([1_234_500, 2000, 5].map(|value| amount(value, &gas)), ["1,234.5", "2", "0.005"]);
    assert_eq!(amount_with_unit(4087, &Unit::new("cycles")), "4,087 cycles");
    assert_eq!(amount_with_unit(4087, &Unit::count()), "4,087");
    assert_eq!(
        exact(u64::MAX, &Unit { decimals: Unit::MAX_DECIMALS, ..gas }),
        "18.446744073709551615"
    );
    assert_eq!(exact(100, &Unit::nanoseconds()), "100");
}

#[test]
fn a_share_of_something_is_never_shown_as_nothing() {
    assert_eq!(
        [0.0, 1e-9, 0.0005, 0.1234, 1.0].map(percent),
        ["0%", "<0.1%", "0.1%", "12.3%", "100%"]
    );
    assert_eq!((share(1, 4), share(1, 0)), (0.25, 0.0));
}

#[test]
fn paths_and_command_lines_read_as_typed() {
    assert_eq!(
        ["/lib/libc.so", r"C:\x\a.dll", "a/b/", "/"].map(file_name),
        ["libc.so", "a.dll", "b", "/"]
    );
    let words = ["cc", "-DX=1", "a b", "it's", ""].map(String::from);
    assert_eq!(command_line(&words), r"cc -DX=1 'a b' 'it'\''s' ''");
}

#[test]
fn long_names_are_cut_to_what_tells_them_apart() {
    for (name, short) in [
        ("<alloc::vec::Vec<T, A> as core::ops::drop::Drop>::drop", "Vec::drop"),
        ("regalloc2::ion::process::Env<F>::try_to_allocate", "Env::try_to_allocate"),
        (
            "std::rt::lang_start_internal::{{closure}}::{{closure}}",
            "rt::lang_start_internal::{{closure}}",
        ),
        ("std::vector<int, std::allocator<int> >::push_back(int const&)", "vector::push_back"),
        ("void llvm::detail::Model<llvm::Function>::run(llvm::Function&) const", "Model::run"),
        ("llvm::raw_ostream::operator<<(llvm::StringRef)", "raw_ostream::operator<<"),
        ("std::function<void (int)>::operator()(int) const", "function::operator()"),
        ("(anonymous namespace)::Verifier::visit(llvm::Instruction&)", "Verifier::visit"),
        ("/usr/lib/gcc/12/../../include/c++/12/bits/regex.h", "regex.h"),
    ] {
        assert_eq!(short_name(name), short);
    }
    for whole in [
        "a::b::c",
        "main.nr:42:34::assert(hash(x) == y::z::expected)",
        "an::unbalanced<name::that::is::long",
    ] {
        assert_eq!(short_name(whole), whole);
    }
}

#[test]
fn any_name_is_shortened_to_something() {
    let pieces = ["::", "<", ">", "(", ")", " as ", "operator", "é", "->", "{x}", " ", "name", "1"];
    for (_, mut rng) in seeded(3000) {
        let name: String =
            (0..rng.usize(1..30)).map(|_| pieces[rng.usize(..pieces.len())]).collect();
        let short = short_name(&name);
        assert!(!short.is_empty() && short.len() <= name.len(), "{name:?} gave {short:?}");
    }
}
