"""From rules that run left to right, calculate and count, to rules and facts that do none of that."""
