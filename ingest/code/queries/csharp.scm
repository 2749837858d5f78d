[(namespace_declaration) (file_scoped_namespace_declaration)] @namespace
[
  (class_declaration) (interface_declaration) (struct_declaration) (record_declaration) (enum_declaration)
  (delegate_declaration)
] @class
(enum_member_declaration) @constant
[
  (method_declaration) (constructor_declaration) (destructor_declaration) (operator_declaration)
  (conversion_operator_declaration) (indexer_declaration) (local_function_statement)
] @method
(extension_declaration) @extension
(property_declaration) @property
[(field_declaration) (event_field_declaration)] @field
[(lambda_expression) (anonymous_method_expression)] @lambda
(global_statement) @statement

; == references

(using_directive) @using
[(block) (for_statement) (switch_body) (switch_expression_arm) (catch_clause) (using_statement)] @block
(variable_declaration) @locals
[(catch_declaration) (declaration_pattern) (declaration_expression)] @variable
(foreach_statement) @loop
[(return_statement) (arrow_expression_clause)] @return
(assignment_expression operator: "=") @assignment
(assignment_expression operator: "+=") @appended
(attribute) @attribute
(initializer_expression (assignment_expression left: (identifier) @ignored))
[(type/identifier) (type/generic_name) (type/qualified_name)] @type
(type_argument_list [(identifier) (generic_name) (qualified_name)] @reference)
[
  (invocation_expression) (object_creation_expression) (implicit_object_creation_expression)
  (member_access_expression) (conditional_access_expression) (constructor_initializer)
] @reference
(lvalue_expression/identifier) @reference
(query_expression) @block
[
  (parenthesized_variable_designation (identifier) @bound)
  (from_clause name: (identifier) @bound)
  (let_clause name: (identifier) @bound)
  (join_clause name: (identifier) @bound)
  (join_into_clause name: (identifier) @bound)
  (query_expression name: (identifier) @bound)
  (recursive_pattern name: (identifier) @bound)
]
