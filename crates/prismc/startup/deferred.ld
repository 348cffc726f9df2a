/* Sets aside the constructors of glslang and of the C++ library, in their order, for deferred.c. */
SECTIONS {
    .deferred_constructors : ALIGN(8) {
        deferred_constructors_start = .;
        KEEP(*libstdc++.a:*(SORT_BY_INIT_PRIORITY(.init_array.*)))
        KEEP(*libstdc++.a:*(.init_array))
        KEEP(*libglslang_sys*:*(.init_array))
        deferred_constructors_end = .;
    }
} INSERT BEFORE .init_array;
