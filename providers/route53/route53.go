// Package route53 has the SDK providers of Amazon Route 53, which allows an account five calls a second.
package route53

import (
	"strconv"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/route53"
	"github.com/aws/aws-sdk-go-v2/service/route53/types"

	"updraft/providers"
	"updraft/providers/internal/kit"
)

// Types lists the package's types.
func Types() []kit.Entry {
	return []kit.Entry{
		kit.Declare("AWS::Route53::HostedZone", client, hostedZone),
		kit.Declare("AWS::Route53::RecordSet", client, recordSet),
		kit.Declare("AWS::Route53::RecordSetGroup", client, recordSetGroup),
	}
}

func client(cfg aws.Config) *route53.Client { return route53.NewFromConfig(cfg) }

// bareID drops the "/hostedzone/" or "/change/" that replies put before an id.
func bareID(id *string) string { return kit.After("/")(aws.ToString(id)) }

// canonical gives a domain name its one spelling: lower-case, without the final dot or octal escapes.
func canonical(name string) string {
	var plain []byte
	for index := 0; index < len(name); index++ {
		code, err := strconv.ParseUint(name[index+1:min(index+4, len(name))], 8, 8)
		if name[index] == '\\' && index+3 < len(name) && err == nil {
			plain, index = append(plain, byte(code)), index+3
		} else {
			plain = append(plain, name[index])
		}
	}
	return strings.TrimSuffix(strings.ToLower(string(plain)), ".")
}

// asDeclared returns declared if it is the same domain name as actual.
func asDeclared(actual, declared string) string {
	if canonical(actual) == canonical(declared) {
		return declared
	}
	return actual
}

// zonesNamed returns the hosted zones of one name, which a listing by name has in a row.
func zonesNamed(o *kit.Operation, client *route53.Client, name string) ([]types.HostedZone, error) {
	var zones []types.HostedZone
	for in := (&route53.ListHostedZonesByNameInput{DNSName: aws.String(canonical(name) + ".")}); ; {
		out, err := client.ListHostedZonesByName(o.Ctx, in)
		if err != nil {
			return nil, err
		}
		for _, zone := range out.HostedZones {
			if canonical(aws.ToString(zone.Name)) == canonical(name) {
				zones = append(zones, zone)
			}
		}
		if !out.IsTruncated || canonical(aws.ToString(out.NextDNSName)) != canonical(name) {
			return zones, nil
		}
		in = &route53.ListHostedZonesByNameInput{DNSName: out.NextDNSName, HostedZoneId: out.NextHostedZoneId}
	}
}

// noteChange keeps a change's id for propagation.
func noteChange(o *kit.Operation, change *types.ChangeInfo) {
	if change != nil {
		o.State["change"] = bareID(change.Id)
	}
}

// awaitUnderFullWait skips the wait for the noted change in the other modes, which saves the poll.
func awaitUnderFullWait(o *kit.Operation) {
	if o.Request.Wait != providers.FullWait || o.Request.Op == providers.Delete || o.State["change"] == "" {
		o.Settled()
	}
}

// propagation is a Status: whether the noted change has reached all name servers. Without one, it asks exists.
func propagation(o *kit.Operation, client *route53.Client, exists func() error) (kit.Status, error) {
	if o.State["change"] == "" {
		return kit.Ready, exists()
	}
	out, err := client.GetChange(o.Ctx, &route53.GetChangeInput{Id: aws.String(o.State["change"])})
	if err == nil && out.ChangeInfo.Status != types.ChangeStatusInsync {
		return kit.Usable, nil
	}
	return kit.Ready, err
}
