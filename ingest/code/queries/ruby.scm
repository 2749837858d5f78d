[(class) (module)] @class
(singleton_class) @singleton_class
[(method) (singleton_method)] @method
(alias) @alias
[(assignment) (operator_assignment)] @assignment
(call !receiver) @command
(body_statement (identifier) @command)
[(block) (do_block)] @block

; == references

(return) @return
(for) @loop
(rescue) @rescue
[(in_clause) (match_pattern) (test_pattern)] @pattern
(block_argument (simple_symbol) @reference)
(pair key: (hash_key_symbol) @reference !value)
[(call) (scope_resolution) (element_reference) (identifier) (constant) (instance_variable) (super)] @reference
