type: AWS::AppSync::ApiKey
needs:
  - {name: Api, fixture: api}
id: arn:<Partition>:appsync:<Region>:<Account>:apis/<Api>/apikeys/[\w-]+
attributes:
  Arn: <ID>
  ApiKey: '[\w-]+'
  ApiKeyId: '[\w-]+'
samples:
  - create: {ApiId: <Api>}
    updates:
      - Description: for the shop
  - create: {ApiId: <Api>, Expires: <Api.Soon>}
    updates:
      - Expires: <Api.Later>
kept:
  Expires: A key always has one, so removing it leaves the key as it is.
gaps:
  - properties: [Description]
    reason: moto does not empty it. The test also fills in the default expiry, and refuses a second delete.
