package schema

import "strings"

// partitions follows the SDK's partitions.json.
func partitions() []struct{ regionPrefix, name, urlSuffix string } {
	return []struct{ regionPrefix, name, urlSuffix string }{
		{"cn-", "aws-cn", "amazonaws.com.cn"},
		{"us-gov-", "aws-us-gov", "amazonaws.com"},
		{"eusc-", "aws-eusc", "amazonaws.eu"},
		{"us-iso-", "aws-iso", "c2s.ic.gov"},
		{"us-isob-", "aws-iso-b", "sc2s.sgov.gov"},
		{"eu-isoe-", "aws-iso-e", "cloud.adc-e.uk"},
		{"us-isof-", "aws-iso-f", "csp.hci.ic.gov"},
	}
}

// Partition returns the partition that a region is in.
func Partition(region string) string {
	for _, p := range partitions() {
		if strings.HasPrefix(region, p.regionPrefix) {
			return p.name
		}
	}
	return "aws"
}

// URLSuffix returns the domain of a partition's endpoints.
func URLSuffix(partition string) string {
	for _, p := range partitions() {
		if p.name == partition {
			return p.urlSuffix
		}
	}
	return "amazonaws.com"
}
