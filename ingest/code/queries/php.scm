(namespace_definition) @namespace
(namespace_use_declaration) @use
[(class_declaration) (interface_declaration) (trait_declaration) (enum_declaration) (anonymous_class)] @class
[(method_declaration) (function_definition)] @function
[(anonymous_function) (arrow_function)] @closure
(property_declaration) @property
[(const_declaration) (enum_case)] @constant
(assignment_expression) @assignment

; == references

(use_declaration) @traits
[(require_expression) (require_once_expression) (include_expression) (include_once_expression)] @require
(augmented_assignment_expression operator: ".=") @appended
(foreach_statement) @loop
(catch_clause) @catch
(if_statement) @narrowing
(return_statement) @return
(attribute) @attribute
(named_type) @type
(binary_expression operator: "instanceof" right: [(name) (qualified_name)] @type)
(array_creation_expression . (array_element_initializer) . (array_element_initializer . (string) .) .) @reference
[
  (function_call_expression) (member_call_expression) (nullsafe_member_call_expression) (scoped_call_expression)
  (object_creation_expression) (member_access_expression) (nullsafe_member_access_expression)
  (class_constant_access_expression) (scoped_property_access_expression)
] @reference
(primary_expression/name) @reference
