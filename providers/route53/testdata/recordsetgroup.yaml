type: AWS::Route53::RecordSetGroup
needs:
  - {name: Zone, type: AWS::Route53::HostedZone, properties: {Name: <Unique>.test}}
id: <Zone>\|Subject-\w+
ref: Subject-\w+
attributes: {Id: <ID>}
samples:
  - create:
      HostedZoneId: <Zone>
      RecordSets:
        - {Name: www.<Unique>.test, Type: A, TTL: 300, ResourceRecords: [192.0.2.1]}
        - {Name: <Unique>.test., Type: MX, TTL: 300, ResourceRecords: [10 mail.example.com]}
    updates:
      - Comment: Every routing policy
        RecordSets:
          - {Name: www.<Unique>.test, Type: A, AliasTarget: {DNSName: d111111abcdef8.cloudfront.net, HostedZoneId: Z2FDTNDATAQYW2, EvaluateTargetHealth: false}}
          - {Name: a.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: a, Weight: 0, HealthCheckId: abcdef11-2222-3333-4444-555555fedcba}
          - {Name: b.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: b, Region: eu-west-1}
          - {Name: c.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: c, Failover: SECONDARY}
          - {Name: d.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: d, MultiValueAnswer: true}
          - {Name: e.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: e, GeoLocation: {ContinentCode: EU}}
          - {Name: e.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: f, GeoLocation: {CountryCode: US, SubdivisionCode: WA}}
    oneWay: true # moto refuses to create a record with values that it has seen before.
  - create:
      HostedZoneId: <Zone>
      RecordSets:
        - {Name: g.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: g, GeoProximityLocation: {AWSRegion: eu-west-1, Bias: 5}}
        - {Name: g.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: h, GeoProximityLocation: {LocalZoneGroup: us-east-1-bue-1}}
        - {Name: g.<Unique>.test, Type: A, TTL: 60, ResourceRecords: [192.0.2.1], SetIdentifier: i, GeoProximityLocation: {Coordinates: {Latitude: "49.22", Longitude: "-74.01"}}}
        - Name: j.<Unique>.test
          Type: A
          TTL: 60
          ResourceRecords: [192.0.2.1]
          SetIdentifier: j
          CidrRoutingConfig: {CollectionId: abcdef11-2222-3333-4444-555555fedcba, LocationName: "*"}
  - create:
      HostedZoneName: <Unique>.test.
      RecordSets:
        - {HostedZoneName: <Unique>.test., Name: www.<Unique>.test, Type: A, TTL: 300, ResourceRecords: [192.0.2.1]}
  - create:
      RecordSets:
        - {HostedZoneId: <Zone>, Name: www.<Unique>.test, Type: AAAA, TTL: 300, ResourceRecords: ["2001:db8::1"]}
kept:
  Comment: It goes with a change, and alone makes none.
  RecordSets: A group is nothing else.
gaps:
  - {properties: [RecordSets.GeoProximityLocation, RecordSets.CidrRoutingConfig], reason: moto does not keep them.}
