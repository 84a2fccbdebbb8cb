type: AWS::AppSync::ApiCache
needs:
  - {name: Api, fixture: api}
id: <Api>
attributes: {Id: <ID>}
samples:
  - create: {ApiId: <Api>, ApiCachingBehavior: FULL_REQUEST_CACHING, Type: SMALL, Ttl: 60, AtRestEncryptionEnabled: true, TransitEncryptionEnabled: true}
    updates:
      - {ApiCachingBehavior: PER_RESOLVER_CACHING, Type: MEDIUM, Ttl: 120, HealthMetricsConfig: ENABLED}
notOnAWS:
  - reason: A cache is billed by the hour, and takes many minutes to make.
