package route53

import (
	"cmp"
	"slices"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"updraft/providers/internal/kit"
)

// knownZone is the zone's id if no call is needed to tell it. A record stays in the zone where it was made,
// even if another of the same name appears.
func (b batch) knownZone() string {
	if strings.Contains(b.ID, "|") {
		return b.Part(0)
	}
	return cmp.Or(b.State["zone"], bareID(&b.want.HostedZoneId))
}

func (b batch) zone() (string, error) {
	if zone := b.knownZone(); zone != "" {
		return zone, nil
	}
	zone, err := b.declaredZone()
	b.State["zone"] = zone
	return zone, err
}

// declaredZone resolves the template's references, which must all mean one zone.
func (b batch) declaredZone() (string, error) {
	var ids []string
	refs := b.want.zones()
	for _, key := range kit.Keys(refs) {
		id := bareID(new(refs[key].HostedZoneId))
		if id == "" {
			switch zones, err := zonesNamed(b.Operation, b.client, key); {
			case err != nil:
				return "", err
			case len(zones) == 0:
				return "", kit.Failf("the account has no hosted zone named %s", key)
			case len(zones) > 1:
				return "", kit.Failf("%d hosted zones are named %s: give HostedZoneId instead of HostedZoneName", len(zones), key)
			default:
				id = bareID(zones[0].Id)
			}
		}
		ids = append(ids, id)
	}
	if ids = slices.Compact(ids); len(ids) != 1 {
		return "", kit.Failf("the records must name one hosted zone, and name %d", len(ids))
	}
	return ids[0], nil
}

// fewNames is how many names are looked up one by one. For more, the zone is listed, 300 records to a call.
const fewNames = 4

// lookUp returns the zone's records by key. It has at least those of the given records that exist.
func (b batch) lookUp(records []record) (map[string]types.ResourceRecordSet, error) {
	zone, err := b.zone()
	if err != nil {
		return nil, err
	}
	spellings := kit.Keyed(records, func(r record) string { return canonical(r.Name) })
	live := map[string]types.ResourceRecordSet{}
	if len(spellings) > fewNames {
		return live, b.list(zone, "", live)
	}
	for _, name := range kit.Keys(spellings) {
		if err := b.list(zone, strings.TrimSuffix(strings.ToLower(spellings[name].Name), ".")+".", live); err != nil {
			return nil, err
		}
	}
	return live, nil
}

// list adds the records of one name, which a listing has in a row, or else all.
func (b batch) list(zone, name string, live map[string]types.ResourceRecordSet) error {
	in := &route53.ListResourceRecordSetsInput{HostedZoneId: &zone}
	if name != "" {
		in.StartRecordName, in.MaxItems = &name, aws.Int32(20)
	}
	for {
		out, err := b.client.ListResourceRecordSets(b.Ctx, in)
		if err != nil {
			return err
		}
		for _, set := range out.ResourceRecordSets {
			live[recordOf(set).key()] = set
		}
		if !out.IsTruncated || name != "" && canonical(aws.ToString(out.NextRecordName)) != canonical(name) {
			return nil
		}
		in = &route53.ListResourceRecordSetsInput{
			HostedZoneId: &zone, StartRecordName: out.NextRecordName, StartRecordType: out.NextRecordType, StartRecordIdentifier: out.NextRecordIdentifier,
		}
	}
}

// read returns those of the resource's records that exist, in the template's order and spelling.
func (b batch) read() ([]record, error) {
	known := b.known()
	live, err := b.lookUp(known)
	if err != nil {
		return nil, err
	}
	var found []record
	for _, declared := range known {
		if set, ok := live[declared.key()]; ok {
			found = append(found, recordOf(set).spelledAs(declared))
		}
	}
	if len(found) == 0 && len(known) > 0 {
		return nil, kit.NotFound()
	}
	return found, nil
}
