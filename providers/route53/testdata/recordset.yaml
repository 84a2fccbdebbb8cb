type: AWS::Route53::RecordSet
needs:
  - {name: Zone, type: AWS::Route53::HostedZone, properties: {Name: <Unique>.test}}
id: <Zone>\|www\.<Unique>\.test\|[A-Z]+(\|one)?
ref: www\.<Unique>\.test\.?
attributes: {Id: <ID>}
samples:
  - create: &plain {HostedZoneId: <Zone>, Name: www.<Unique>.test, Type: A, TTL: "300", ResourceRecords: [192.0.2.1]}
    updates:
      - {TTL: 60, ResourceRecords: [192.0.2.2, 192.0.2.1], Comment: Two servers}
      - {Type: TXT, ResourceRecords: ['"Hello"']}
      - TTL: null
        ResourceRecords: null
        AliasTarget: {DNSName: D111111abcdef8.cloudfront.net, HostedZoneId: Z2FDTNDATAQYW2, EvaluateTargetHealth: false}
      - {SetIdentifier: one, Weight: 10, HealthCheckId: abcdef11-2222-3333-4444-555555fedcba}
      - {SetIdentifier: one, Region: eu-west-1}
      - {SetIdentifier: one, Failover: SECONDARY}
      - {SetIdentifier: one, MultiValueAnswer: true}
      - {SetIdentifier: one, GeoLocation: {ContinentCode: EU}}
      - {SetIdentifier: one, GeoLocation: {CountryCode: US, SubdivisionCode: WA}}
      - {TTL: 30}
    oneWay: true # moto refuses to create a record with values that it has seen before.
  - create: {HostedZoneName: <Unique>.test., Name: www.<Unique>.test., Type: CNAME, TTL: 60, ResourceRecords: [example.com]}
  - create:
      <<: *plain
      SetIdentifier: one
      GeoProximityLocation: {AWSRegion: eu-west-1, Bias: 5}
  - create:
      <<: *plain
      SetIdentifier: one
      GeoProximityLocation: {LocalZoneGroup: us-east-1-bue-1}
  - create:
      <<: *plain
      SetIdentifier: one
      GeoProximityLocation: {Coordinates: {Latitude: "49.22", Longitude: "-74.01"}}
  - create:
      <<: *plain
      SetIdentifier: one
      CidrRoutingConfig: {CollectionId: abcdef11-2222-3333-4444-555555fedcba, LocationName: "*"}
kept:
  GeoProximityLocation: moto loses it, and the record then passes for someone else's.
  CidrRoutingConfig: As for GeoProximityLocation.
  Comment: It goes with a change, and alone makes none.
gaps:
  - {properties: [GeoProximityLocation, CidrRoutingConfig], reason: moto does not keep them.}
