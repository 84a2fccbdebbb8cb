package route53

import (
	"errors"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"updraft/providers/internal/kit"
)

// zoneRef is how a template names a hosted zone.
type zoneRef struct {
	HostedZoneId   string
	HostedZoneName string
}

// record is one record set, of a RecordSet or in a RecordSetGroup.
type record struct {
	zoneRef
	Name                 string `cfn:",required"`
	Type                 string `cfn:",required"`
	SetIdentifier        string
	TTL                  *int64   `range:"0 2147483647"`
	ResourceRecords      []string `cfn:",unordered" sdk:"-"`
	AliasTarget          *aliasTarget
	HealthCheckId        string
	Weight               *int64 `range:"0 255"`
	Region               string
	Failover             string `oneof:"PRIMARY SECONDARY"`
	MultiValueAnswer     *bool  `default:"false"`
	GeoLocation          *geoLocation
	GeoProximityLocation *geoProximity
	CidrRoutingConfig    *cidrRouting
}

type aliasTarget struct {
	DNSName              string `cfn:",required"`
	HostedZoneId         string `cfn:",required"`
	EvaluateTargetHealth *bool  `default:"false"`
}

type geoLocation struct {
	ContinentCode, CountryCode, SubdivisionCode string
}

type geoProximity struct {
	AWSRegion, LocalZoneGroup string
	Bias                      *int32 `default:"0" range:"-99 99"`
	Coordinates               *struct {
		Latitude, Longitude string `cfn:",required"`
	}
}

type cidrRouting struct {
	CollectionId, LocationName string `cfn:",required"`
}

// key is what only one record of a zone can have.
func (r record) key() string {
	return strings.TrimSuffix(kit.JoinID(canonical(r.Name), r.Type, r.SetIdentifier), "|")
}

func (r record) String() string {
	return strings.TrimSpace("the " + r.Type + " record " + canonical(r.Name) + " " + r.SetIdentifier)
}

func (r record) validate() error {
	switch {
	case r.AliasTarget != nil && (r.TTL != nil || len(r.ResourceRecords) > 0):
		return errors.New("a record with an AliasTarget may have no TTL or ResourceRecords")
	case r.AliasTarget == nil && (r.TTL == nil || len(r.ResourceRecords) == 0):
		return errors.New("a record needs either an AliasTarget, or a TTL and ResourceRecords")
	}
	return nil
}

func (r record) forAPI() *types.ResourceRecordSet {
	set := kit.To[*types.ResourceRecordSet](r)
	for _, value := range r.ResourceRecords {
		set.ResourceRecords = append(set.ResourceRecords, types.ResourceRecord{Value: &value})
	}
	return set
}

func recordOf(set types.ResourceRecordSet) record {
	r := kit.To[record](set)
	for _, each := range set.ResourceRecords {
		r.ResourceRecords = append(r.ResourceRecords, aws.ToString(each.Value))
	}
	return r
}

// spelledAs returns r with the spelling of declared wherever the two mean the same.
func (r record) spelledAs(declared record) record {
	r.zoneRef, r.Name = declared.zoneRef, asDeclared(r.Name, declared.Name)
	if r.AliasTarget != nil && declared.AliasTarget != nil {
		alias := *r.AliasTarget
		alias.DNSName, r.AliasTarget = asDeclared(alias.DNSName, declared.AliasTarget.DNSName), &alias
	}
	r.ResourceRecords = slices.Clone(r.ResourceRecords)
	for index, value := range r.ResourceRecords {
		// Quoted text is exact. Any other value holds addresses or names.
		at := slices.IndexFunc(declared.ResourceRecords, func(each string) bool {
			return !strings.Contains(value, `"`) && canonical(each) == canonical(value)
		})
		if at >= 0 {
			r.ResourceRecords[index] = declared.ResourceRecords[at]
		}
	}
	return r
}

// is tells whether r, from the account, is the declared record in every value.
func (r record) is(declared record) bool {
	text := func(r record) kit.Document {
		r.ResourceRecords = slices.Sorted(slices.Values(r.ResourceRecords))
		return kit.DocumentOf(kit.WithDefaults(&r))
	}
	return text(r.spelledAs(declared)) == text(declared)
}
