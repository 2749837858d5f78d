(attribute_item) @attribute
(mod_item) @module
[(struct_item) (enum_item) (union_item) (trait_item)] @class
(impl_item) @impl
(type_item) @alias
(field_declaration) @field
(enum_variant) @variant
[(function_item) (function_signature_item)] @function
(macro_definition) @macro
[(const_item) (static_item)] @constant
(closure_expression) @closure

; == references

[(use_declaration) (extern_crate_declaration)] @use
[(block) (if_expression) (while_expression)] @block
[(let_declaration) (let_condition)] @let
(for_expression) @loop
(match_expression) @match
(return_expression) @return
(assignment_expression) @assignment
(macro_invocation) @tokens
[(struct_expression) (struct_pattern)] @fields
[(type_identifier) (scoped_type_identifier)] @type
[(call_expression) (field_expression) (struct_expression) (macro_invocation)] @reference
[(_expression/identifier) (_expression/scoped_identifier) (_pattern/scoped_identifier)] @reference
(tuple_struct_pattern type: (scoped_identifier) @reference)
