"""What all subjects share: errors, money, days, languages, spreadsheets and database helpers."""
