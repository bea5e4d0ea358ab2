pub fn fn_addr_eq<T: PartialEq>(f: T, g: T) -> bool {
    f == g
}
