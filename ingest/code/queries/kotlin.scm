(package_header) @package
[(class_declaration) (object_declaration) (companion_object)] @class
(object_literal) @anonymous
(type_alias) @alias
(enum_entry) @constant
[(function_declaration) (secondary_constructor)] @function
(property_declaration) @property
[(lambda_literal) (anonymous_function)] @lambda
(anonymous_initializer) @initializer

; == references

(import) @import
(file_annotation) @file_annotation
[(block) (when_expression)] @block
(for_statement) @loop
[(catch_block) (when_subject)] @variable
[(if_expression) (when_entry)] @narrowing
(return_expression) @return
(assignment) @assignment
(annotation) @annotation
(value_argument . (identifier) @ignored . "=")
(user_type) @type
[
  (call_expression) (navigation_expression) (infix_expression) (callable_reference) (constructor_delegation_call)
] @reference
(delegation_specifier (constructor_invocation) @reference)
(primary_expression/identifier) @reference
