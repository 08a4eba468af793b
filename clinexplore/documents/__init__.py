"""A Word, PDF, RTF, HTML, C-CDA, FHIR or HL7 v2 document -> a note's text. Messages never quote it."""
