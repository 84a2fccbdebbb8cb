type: AWS::AppSync::GraphQLSchema
needs:
  - {name: Api, fixture: api}
  - {name: File, fixture: schema-file}
  - {name: Other, fixture: schema-file}
id: <Api>GraphQLSchema
attributes: {Id: <ID>}
samples:
  - create: {ApiId: <Api>, Definition: "type Query { a: Int }"}
    updates:
      - Definition: "type Query { b: Int }"
      - {Definition: null, DefinitionS3Location: <File>}
      - {Definition: null, DefinitionS3Location: <Other>}
gaps:
  - calls: [StartSchemaCreation]
    reason: moto needs a GraphQL parser for it, which is not installed. The test keeps which APIs have a schema.
  - checks: [gone]
    reason: A schema goes only with its API.
